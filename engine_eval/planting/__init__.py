"""Makes a keyed suite from a user's own documents, by adding invented siblings of them."""
