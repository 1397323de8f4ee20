"""Read a file of rows, whether it is JSON, a delimited table, a workbook or Parquet."""
