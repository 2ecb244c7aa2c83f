# The generated web shop: orders with items, which change, among other events.
topic: webshop
format: json
fields:
  event: string
  order_id: {type: string, from: id}
  status: string
  test: boolean?
  created_at: timestamp
  updated_at: timestamp
  store_id: {type: string, from: store.id}
  shipping: decimal(10,2)
items:
  from: line_items
  fields:
    product_id: string
    quantity: int
    unit_price: decimal(10,2)
id: [order_id]
version: [updated_at]
where: event = 'order' AND NOT test
deleted: status = 'voided'
dimensions:
  - path: dim_store.csv
    join: {store_id: store_id}
    columns: {store_name: string, city: string}
  - path: dim_product.csv
    join: {product_id: product_id}
    columns: {product_name: string, category: string, unit_cost: decimal}
columns:
  revenue: cast(quantity * unit_price as decimal(18,2))
report: {time: created_at}
