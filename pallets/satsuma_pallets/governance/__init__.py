"""The records, accounts and checks that Satsuma's own pallets share."""
