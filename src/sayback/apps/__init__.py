"""The command line and the HTTP server: thin skins over the public face."""
