"""Runs each line of standard input in Spark. The one argument is its settings, as JSON."""

import json
import sys

from pyspark.sql import SparkSession

session = SparkSession.builder.master("local[1]").config(map=json.loads(sys.argv[1])).getOrCreate()
for statement in sys.stdin:
    try:
        rows = session.sql(statement).collect()
        print("\nrows", json.dumps(rows, default=str), flush=True)
    except Exception as error:
        print("\nerror", json.dumps(str(error)[:6000]), flush=True)
session.stop()
