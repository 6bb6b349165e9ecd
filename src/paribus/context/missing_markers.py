"""The former name of `check_other_table`."""

from paribus.context.other_tables import check_other_table

check_missing_markers = check_other_table
