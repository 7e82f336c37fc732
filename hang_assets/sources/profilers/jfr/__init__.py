"""Read Java Flight Recorder files, as the JDK and async-profiler write them. That needs no JDK.

| Measure | Comes from |
| `time`, `samples` | JDK 25's CPU-time samples, or else execution samples at the interval in the settings |
| `wall` | async-profiler's wall-clock samples, without threads that were waiting for work |
| `waits` | Waits to enter a monitor, and parks on a lock or semaphore. `holder` names the thread that held it |
| `hangs` | The long ones of those waits, and the busy stretches of Swing's or JavaFX's thread |
| `allocated` | The TLAB events, or else the JDK's allocation samples |
| `native_samples` | The JDK's samples of threads in native code |

No other event is decoded, so environment variables and command lines never reach the store. One chunk is in memory at
a time, and a chunk counts once in a file. Version 0.9, of Oracle's JDK 7 and 8, is refused.
"""
