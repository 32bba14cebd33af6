CREATE TABLE orders (
    id serial PRIMARY KEY,
    item text NOT NULL,
    total numeric(10, 2) NOT NULL
);
INSERT INTO orders (item, total) VALUES ('teapot', 24.50), ('kettle', 39.00);
