"""A facade for each of Satsuma's own pallets: its records, its readers and its calls."""
