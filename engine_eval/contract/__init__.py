"""What a plugin author sees: models, protocols and hook specifications."""
