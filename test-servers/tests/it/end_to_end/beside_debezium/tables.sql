-- What both connectors find at their start.
CREATE EXTENSION hstore;
CREATE EXTENSION citext;
CREATE EXTENSION ltree;
CREATE TYPE mood AS ENUM ('sad', 'fine');
CREATE DOMAIN price AS numeric(8, 2) NOT NULL;

CREATE TABLE types (
    id serial PRIMARY KEY,
    int2 smallint, int8 bigint, object oid, yes boolean, float4 real, float8 double precision,
    fixed numeric(12, 3), free numeric, cash money, one_bit bit(1), bits bit(10),
    words text, short varchar(10), padded char(4), no_case citext, bytes bytea,
    day date, time3 time(3), time6 time, zoned_time timetz,
    stamp3 timestamp(3), stamp6 timestamp, instant timestamptz, span interval,
    doc json, docb jsonb, markup xml, guid uuid, path ltree, pairs hstore,
    address inet, network cidr, mac macaddr, ints int4range, days daterange, spot point, feeling mood,
    numbers integer[], texts text[], amounts numeric(6, 2)[], guids uuid[], feelings mood[], stamps timestamp[]
);
INSERT INTO types VALUES (
    DEFAULT, -32768, 9223372036854775807, 4000000000, true, 1.5, 0.1,
    -123456.789, 12.500, 1234.56, B'1', B'1000000101',
    E'größer "\\\n', 'abc', 'ab', 'MiXed', '\x00ff',
    '2024-02-29', '13:45:07.123', '13:45:07.123456', '21:00:00+02',
    '1969-12-31 23:59:59.999', '2024-02-29 13:45:07.123456', '2024-02-29 13:45:07.1+02', '3 days 04:05:06.5',
    '{"b": 1,  "a": null}', '{"b": 1,  "a": null}', '<a>b</a>', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'a.b', 'k=>v',
    '10.0.0.1/8', '10.0.0.0/8', '08:00:2b:01:02:03', '[1,5)', '[2024-01-01,2024-02-01)', '(1.5,-2)', 'fine',
    '{1,NULL,3}', '{"a,b",NULL,""}', '{1.50}', '{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}', '{sad,fine}', '{"2024-02-29 13:45:07"}'
);
INSERT INTO types DEFAULT VALUES;

-- These are NOT NULL, since Java writes the default in place of a null and we do not.
CREATE TABLE defaults (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    count integer NOT NULL DEFAULT 5, status text NOT NULL DEFAULT 'new', feeling mood NOT NULL DEFAULT 'fine',
    created timestamptz NOT NULL DEFAULT now(), cost price
);
INSERT INTO defaults (cost) VALUES (9.99);

CREATE TABLE people (
    id integer PRIMARY KEY, note text, photo bytea, card text, email varchar(20), phone text, hidden text
);
INSERT INTO people VALUES (1, 'größer', '\x0102030405', NULL, 'ä😀@example.org', '555-ü', 'x');

CREATE TABLE pairs (a integer, b text, big text, PRIMARY KEY (b, a));
CREATE TABLE whole (id integer PRIMARY KEY, n integer, big text);
ALTER TABLE whole REPLICA IDENTITY FULL;
ALTER TABLE pairs ALTER big SET STORAGE EXTERNAL;
ALTER TABLE whole ALTER big SET STORAGE EXTERNAL;
CREATE TABLE indexed (code text NOT NULL, n integer);
CREATE UNIQUE INDEX by_code ON indexed (code);
ALTER TABLE indexed REPLICA IDENTITY USING INDEX by_code;
CREATE TABLE "No Key" (n integer);
ALTER TABLE "No Key" REPLICA IDENTITY FULL;
INSERT INTO "No Key" VALUES (1), (2), (3);

CREATE TABLE parted (id integer PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE parted_low PARTITION OF parted FOR VALUES FROM (0) TO (10);
CREATE TABLE parted_high PARTITION OF parted FOR VALUES FROM (10) TO (20);
INSERT INTO parted VALUES (1), (2), (3);

CREATE TABLE signals (id text PRIMARY KEY, type text NOT NULL, data text);
CREATE TABLE chunks (id integer PRIMARY KEY);
INSERT INTO chunks SELECT generate_series(1, 5);
CREATE TABLE turns (id integer PRIMARY KEY);
INSERT INTO turns VALUES (1);
CREATE TABLE customers (id integer PRIMARY KEY, name text);
INSERT INTO customers VALUES (1, 'Ann');

-- Connectors that start together would race to create it.
CREATE PUBLICATION dbz_publication FOR ALL TABLES;
