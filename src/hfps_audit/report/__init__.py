"""Results to text, JSON, CSV, JUnit, Markdown and HTML. Nothing is computed here."""
