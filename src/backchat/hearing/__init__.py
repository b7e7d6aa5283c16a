"""Echo cancellers, voice activity, the wake phrase and transcribers."""
