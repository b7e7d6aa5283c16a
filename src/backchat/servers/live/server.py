from backchat.servers.host import GRACE_S, LiveServer

__all__ = ["GRACE_S", "LiveServer"]
