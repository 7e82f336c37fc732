"""The monitor runs inside a Python program, and reports where it freezes to a folder or to `hang-assets collect`.

It uses the standard library alone. A watched thread only marks where its tasks begin and end (`tasks`, `loops`). The
monitor's own threads sample the long ones (`watcher`), and deliver the reports (`sending`).
"""

from hang_monitor.monitor import heartbeat, idle, start, stop, task
from hang_monitor.profiler import Profiler

__all__ = ["Profiler", "heartbeat", "idle", "start", "stop", "task"]
