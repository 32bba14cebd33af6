insert into original (id, flag) values (-1, false);
insert into original values (
    0, true, -32768, 2147483647, 1.17549e-38, 1.7976931348623157e308,
    '-99999999999999999999999999.9999', '1e-40', '-1234567.89',
    'a', '', e'"quoted" \\ \t\n漢🙂', 'MiXed', 'sad',
    '{"a":  [1, 2.50]}', '{"b": null}', '<a b="c"/>', '"k 1"=>"\"", k2=>NULL', gen_random_uuid(), '',
    '1', '00000000101', '10.0.0.0/8', 'empty', '(1.5,-2e-7)', '(1,1),(0,0)',
    '0044-03-15 BC', '24:00', '23:59:59.999999+00', 'infinity', '-infinity', '-1 year 2 days -03:04:05.6',
    '{}', '{"",NULL,"NULL","a,b","\\"}', '{-0.01,NULL}', '{"1883-11-18 12:00:00.5-05"}'
);
insert into original
select n, n % 2 = 0, n, n * 1000, n / 7.0, n / 7.0, n / 7.0, n + 0.125, n * 1.01,
    n % 1000, md5(n::text)::varchar(20), repeat(md5(n::text), n % 3 * 200), 'Row ' || n, 'happy',
    json_build_array(n), jsonb_build_object('n', n), xmlelement(name n, n), hstore('n', n::text),
    md5(n::text)::uuid, sha256(n::text::bytea),
    n::bit(1), n::bit(11), inet '10.0.0.0' + n, int4range(0, n), point(n, n / 3.0), box(point(n, n)),
    date '1960-01-01' + n * 97, time '00:00' + n * interval '97.000001 s', timetz '12:00+00',
    timestamp '1969-12-01' + n * interval '1 day 0.001 s', now() - n * interval '100 days',
    n * interval '1 month 1 day 1.5 s',
    array[n, null], array[n::text], array[n / 4.0], array[now()]
from generate_series(1, 300) n;

update original set small = null, fixed = fixed * 3 where id % 4 = 1;
update original set id = id + 1000 where id % 30 = 3;
delete from original where id % 10 = 7;

alter table original add added text;
insert into original (id, flag, added) values (5000, true, 'new');
update original set added = 'set' where id % 9 = 2;

alter table original replica identity full;
update original set flag = not flag where id % 5 = 0;
update original set id = id + 2000 where id = 14;
delete from original where id % 10 = 8;
-- Something must follow the last change in the log, for the reader to stop at.
create table finished ();
