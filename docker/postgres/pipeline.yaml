# Kiosko's own orders, priced from PostgreSQL and published to a topic.
topic: orders
format: avro
fields:
  order_id: string
  franchise_id: int
  store_id: string
  product_id: string
  quantity: int
  unit_price: double
  order_ts: timestamp
id: [order_id]
dimensions:
  - name: dim_store
    jdbc: {url: "${SHOP_DB_URL}", user: kiosko, password: "${SHOP_DB_PASSWORD}", query: select * from dim_store}
    refresh: 5s
    join: {store_id: store_id}
  - name: dim_product
    jdbc: {url: "${SHOP_DB_URL}", user: kiosko, password: "${SHOP_DB_PASSWORD}", query: select * from dim_product}
    refresh: 5s
    join: {product_id: product_id}
columns:
  revenue: quantity * price
publish: {topic: enriched}
