"""The playgrounds: evidence and parameters to edit, and the charts that follow from them."""
