-- Each kind of change. Debezium reads the catalogue when it meets a change, so no DDL here takes
-- away what an earlier change needs.
UPDATE types SET id = id;
UPDATE types SET id = id + 10 WHERE id = 1;
DELETE FROM types WHERE id = 2;
INSERT INTO defaults (cost) VALUES (1);
DELETE FROM defaults WHERE id = 1;
UPDATE people SET card = '4111';
DELETE FROM people;

BEGIN;
INSERT INTO pairs VALUES (1, 'x', repeat('long', 1000));
INSERT INTO whole VALUES (1, 1, repeat('long', 1000));
UPDATE pairs SET a = a;
UPDATE whole SET n = 2;
SELECT pg_logical_emit_message(true, 'outbox', 'within');
UPDATE pairs SET a = 2;
DELETE FROM whole;
COMMIT;

BEGIN;
INSERT INTO whole VALUES (2, 2, 'never');
ROLLBACK;

SELECT pg_logical_emit_message(false, 'outbox', 'alone');
COPY indexed FROM STDIN;
a	1
b	2
\.
UPDATE indexed SET code = 'c' WHERE code = 'a';
UPDATE "No Key" SET n = 4 WHERE n = 1;
DELETE FROM "No Key" WHERE n = 2;
UPDATE parted SET id = 11 WHERE id = 1;
TRUNCATE pairs, whole;

ALTER TABLE whole ADD extra varchar(5) NOT NULL DEFAULT 'none';
INSERT INTO whole VALUES (3, 3, 'added');
ALTER TABLE whole ALTER n TYPE bigint, DROP big;
INSERT INTO whole VALUES (4, 4);
ALTER TABLE whole RENAME n TO m;
UPDATE whole SET m = 5 WHERE id = 4;

CREATE TABLE last (id integer PRIMARY KEY);
INSERT INTO last VALUES (1);
