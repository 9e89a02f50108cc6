"""Charts as plain Plotly dictionaries, shared by the dashboard, the report and `.plot()`."""
