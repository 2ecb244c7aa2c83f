CREATE TABLE dim_store (
  store_id text PRIMARY KEY,
  store_name text NOT NULL,
  city text NOT NULL
);
INSERT INTO dim_store VALUES
  ('S01', 'Kiosko Centro', 'Bogota'),
  ('S02', 'Kiosko Norte', 'Lima'),
  ('S03', 'Kiosko Sur', 'Santiago');

CREATE TABLE dim_product (
  product_id text PRIMARY KEY,
  product_name text NOT NULL,
  category text NOT NULL,
  unit_cost numeric(10, 2) NOT NULL,
  price numeric(10, 2) NOT NULL
);
INSERT INTO dim_product VALUES
  ('P001', 'Agua mineral', 'Drinks', 0.40, 1.00),
  ('P002', 'Empanada', 'Food', 1.10, 2.50),
  ('P003', 'Cafe tinto', 'Drinks', 0.55, 1.50),
  ('P004', 'Cargador USB', 'Electronics', 4.25, 9.00);
