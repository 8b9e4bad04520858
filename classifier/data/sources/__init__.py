"""Opening what people bring: folders, archives, tables and downloads."""
