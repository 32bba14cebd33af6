-- Prints a table line for each table of a PostgreSQL database:
--
--     psql -d shop -qAt -f tables.sql > tables.jsonl
--
-- `kconv emit tables.jsonl -` then knows what wal2json leaves out: the order of a key's columns,
-- deferrable keys, enums, domains and defaults.

\set ON_ERROR_STOP on

-- Types are named with their schema, as a replication connection names them.
set search_path = '';

create temporary view user_tables as
select t.oid, n.nspname, t.relname, t.relreplident
from pg_class t
join pg_namespace n on n.oid = t.relnamespace
where t.relkind = 'r' and t.relpersistence = 'p'
    and n.nspname not in ('pg_catalog', 'information_schema');

do $$
declare
    unlogged regclass;
begin
    -- wal2json cuts two characters from the text of a bytea, which only in hex are no data.
    if current_setting('bytea_output') <> 'hex' and exists (
        select from pg_temp.user_tables t
        join pg_attribute a on a.attrelid = t.oid and a.atttypid = 'bytea'::regtype
    ) then
        raise exception 'wal2json would garble each bytea, since bytea_output is not hex'
            using hint = 'Run this and read the slot with PGOPTIONS="-c bytea_output=hex"';
    end if;
    for unlogged in
        select t.oid from pg_temp.user_tables t
        where t.relreplident <> 'f' and pg_get_replica_identity_index(t.oid) is null
    loop
        raise warning 'wal2json leaves out the updates and deletes of %', unlogged
            using hint = format('Run: alter table %s replica identity full', unlogged);
    end loop;
end $$;

with recursive resolved (oid, base, modifier) as (
    select oid, oid, -1 from pg_type where typtype <> 'd'
    union all
    select domain.oid, resolved.base, greatest(domain.typtypmod, resolved.modifier)
    from pg_type domain
    join resolved on resolved.oid = domain.typbasetype
)
select json_build_object('table', json_build_object(
    'schema', t.nspname,
    'name', t.relname,
    'key', array(
        select a.attname
        from pg_constraint k
        cross join unnest(k.conkey) with ordinality as part (attnum, place)
        join pg_attribute a on a.attrelid = t.oid and a.attnum = part.attnum
        where k.conrelid = t.oid and k.contype = 'p'
        order by part.place
    ),
    'columns', array(
        select json_strip_nulls(json_build_object(
            'name', a.attname,
            'type', format_type(a.atttypid, a.atttypmod),
            'nullable', not a.attnotnull,
            'default', case when a.attgenerated = '' then pg_get_expr(d.adbin, d.adrelid) end,
            'base', case when r.base <> r.oid then format_type(r.base, r.modifier) end,
            'enum', (
                select array_agg(enumlabel order by enumsortorder)
                from pg_enum where enumtypid in (base.oid, base.typelem)
            )
        ))
        from pg_attribute a
        join resolved r on r.oid = a.atttypid
        join pg_type base on base.oid = r.base
        left join pg_attrdef d on d.adrelid = t.oid and d.adnum = a.attnum
        where a.attrelid = t.oid and a.attnum > 0 and not a.attisdropped
        order by a.attnum
    )
))
from pg_temp.user_tables t
order by t.nspname, t.relname;
