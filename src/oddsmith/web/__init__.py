"""The page for the table, and its server. Every rule stays in Python."""
