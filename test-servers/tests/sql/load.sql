-- Makes the table `copy` from rows.jsonl alone, fails unless it equals `original`, and counts its rows.
set client_min_messages = warning;
drop table if exists copy;
create unlogged table copy ();
create temporary table lines (number serial, line jsonb);
\copy lines (line) from rows.jsonl with (format csv, quote e'\x01', delimiter e'\x02')

do $$
declare
    line jsonb;
    definition jsonb;
    cells hstore;
    row_id bigint;
begin
    for line in select lines.line from lines order by number loop
        for definition in select jsonb_array_elements(line #> '{table,columns}') loop
            execute format('alter table copy add if not exists %I %s', definition ->> 'name', definition ->> 'type');
        end loop;
        -- An unchanged value is left out, so that the old one stays.
        select hstore(array_agg(key), array_agg(value #>> '{}')) into cells
        from jsonb_each(nullif(line -> 'after', 'null')) where jsonb_typeof(value) <> 'object';
        row_id = coalesce(line #>> '{after,id}', line #>> '{before,id}');
        case line ->> 'op'
        when 'c' then
            execute 'insert into copy select * from populate_record(null::copy, $1)' using cells;
        when 'u' then
            execute 'with old as (delete from copy where id = $2 returning copy as whole)
                insert into copy select new.* from old, populate_record(whole, $1) new' using cells, row_id;
        when 'd' then
            execute 'delete from copy where id = $1' using row_id;
        else null;
        end case;
    end loop;
end $$;

do $$
declare
    difference record;
    types constant text = 'select array_agg((attname, atttypid, atttypmod)::text order by attnum)
        from pg_attribute where attrelid = $1::regclass and attnum > 0';
    original_types text;
    copied_types text;
begin
    execute types into original_types using 'original';
    execute types into copied_types using 'copy';
    assert original_types = copied_types, format('the columns %s became %s', original_types, copied_types);
    for difference in
        select id, left((hstore(original) - coalesce(hstore(copy), ''))::text, 500) as lost
        from original full join copy using (id) where original::text is distinct from copy::text
    loop
        raise 'row % differs: %', difference.id, difference.lost;
    end loop;
    assert (select count(*) from copy) = (select count(*) from original), 'the copy has a row twice';
end $$;

select count(*) from copy;
