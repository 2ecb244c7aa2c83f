package kiosko.simulator.workload;

import kiosko.producer.generate.DataSet;
import kiosko.producer.rate.RateProfile;

/**
 * The orders of a simulation, and how fast they are sent.
 *
 * @param timedByClock whether an order's event time is the moment at which it is due
 */
public record Traffic(DataSet dataSet, long orders, RateProfile rate, boolean timedByClock) {}
