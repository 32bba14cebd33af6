"""Has pyiceberg write a copy of a table, and prints JSON about the two.

That is each file's partition and bounds, and the columns by which a filter misses rows.

Arguments: METADATA_FILE FOLDER_FOR_THE_COPY
"""

import json
import sys

from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.expressions import EqualTo
from pyiceberg.table import StaticTable
from read_iceberg import connect_to_duckdb


def describe(table, rows):
    connection = connect_to_duckdb()
    location = table.metadata_location.removeprefix("file://")

    def with_duckdb(condition, value):
        query = f"FROM iceberg_scan(?) WHERE {condition}"
        return connection.execute(query, [location, value]).fetchall()

    def with_remedy(name, value):
        if name == "id":
            return with_duckdb("id::VARCHAR = ?", str(value))
        return with_duckdb(f'epoch_us("{name}") = epoch_us(?)', value)

    readers = {
        "pyiceberg": lambda name, value: table.scan(EqualTo(name, value)).plan_files(),
        "duckdb": lambda name, value: with_duckdb(f'"{name}" = ?', value),
        "remedy": with_remedy,
    }
    missed = {
        reader: [it for it in rows[0] if not all(find(it, row[it]) for row in rows)]
        for reader, find in readers.items()
    }
    files = [task.file for task in table.scan().plan_files()]
    return {"files": sorted(map(describe_file, files)), "missed": missed}


def describe_file(file):
    bounds = [sorted(dict(it).items()) for it in [file.lower_bounds, file.upper_bounds]]
    return f"{file.partition!r} {bounds}"


def main(metadata_file, folder):
    ours = StaticTable.from_metadata(metadata_file)
    catalog = SqlCatalog("c", uri="sqlite:///:memory:", warehouse=f"file://{folder}")
    catalog.create_namespace("db")
    copy = catalog.create_table("db.copy", ours.schema(), partition_spec=ours.spec())
    rows = ours.scan().to_arrow()
    copy.append(rows)
    print(json.dumps([describe(it, rows.to_pylist()) for it in [ours, copy]]))


main(*sys.argv[1:])
