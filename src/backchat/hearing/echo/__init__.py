"""Takes what the speaker played out of what the microphone heard."""
