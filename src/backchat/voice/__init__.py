"""From a stream of tokens to speech."""
