"""The thesis's model results, computed afresh and judged against what was published."""
