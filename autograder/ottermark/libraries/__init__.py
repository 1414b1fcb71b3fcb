"""Which libraries an assignment imports or lists, and whether they are installed."""
