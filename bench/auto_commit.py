"""A sample job for `kiosko simulate --job`: it copies the orders with librdkafka's defaults.

Offsets are committed by a timer, whether or not the producer has delivered those records.
"""

import os

from confluent_kafka import Consumer, Producer

broker = {"bootstrap.servers": os.environ["KIOSKO_BOOTSTRAP_SERVERS"]}
consumer = Consumer({**broker, "group.id": "copier", "auto.offset.reset": "earliest"})
producer = Producer({**broker, "enable.idempotence": True})
consumer.subscribe([os.environ["KIOSKO_TOPIC"]])

while True:
    record = consumer.poll(1.0)
    if record is not None and not record.error():
        producer.produce(os.environ["KIOSKO_OUTPUT"], record.value(), record.key())
    producer.poll(0)
