"""Read models. Each is a fold over receipts, and can be deleted and rebuilt from them."""
