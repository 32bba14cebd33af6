create extension hstore;
create extension citext;
create type mood as enum ('sad', 'happy');

create table original (
    id bigint primary key,
    flag boolean not null, small smallint, medium integer, single real, double double precision,
    fixed numeric(30,4), free numeric, price money,
    padded character(5), short varchar(20), long text, folded citext, feeling mood,
    document json, tree jsonb, markup xml, tags hstore, reference uuid, blob bytea,
    one_bit bit(1), bits bit(11), address inet, span int4range, place point, frame box,
    day date, clock time, zoned_clock timetz, moment timestamp(3), instant timestamptz, pause interval,
    numbers integer[], words text[], amounts numeric(6,2)[], instants timestamptz[]
);
-- Without compression, a long value is TOASTed, and an update that leaves it alone does not log it.
alter table original alter long set storage external;
