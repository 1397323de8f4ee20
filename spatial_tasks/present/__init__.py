"""Tables, figures and the report, drawn from a study."""
