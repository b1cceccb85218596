"""Tables, pictures and the report, made from plain results."""
