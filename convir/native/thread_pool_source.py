"""The native half of the thread pool, as LLVM text. `thread_pool.py` mirrors its structures.

A launch's tasks are cut into one share a thread, and each share into pieces. The caller offers a
share to each worker. A thread claims the pieces of its own share and then those left of others, so
a slow core holds a launch up only by its last piece, and a busy machine degrades to one thread's
speed. Either side spins for a while and then sleeps on a lock.

A worker's state: 0 idle, 1 offered, 2 working, 3 asleep, 4 working while the caller sleeps.
"""

from __future__ import annotations

from convir.native.target import Cpu

_SPINS = 16_384
_NEIGHBOURS = 4
"""The shares that a worker looks at. Each look is a cache miss."""

_PAUSES = {
    "x86_64": ("declare void @llvm.x86.sse2.pause()", "call void @llvm.x86.sse2.pause()"),
    "aarch64": ("declare void @llvm.aarch64.isb(i32)", "call void @llvm.aarch64.isb(i32 15)"),
}

_SOURCE = """
; function, tasks, most shares, arguments, the first task, pieces in a share
%Launch = type { ptr, i64, i64, ptr, i64, i64 }
; launches, their count, addresses, arrays, their count, where an array keeps its data, scratch,
; its size for one thread, threads, the flag that stops the call
%Frame = type { ptr, i64, ptr, ptr, i64, i64, ptr, i64, i64, ptr }
; acquire, release, handle
%Lock = type { ptr, ptr, ptr }
; state, frame, launch, share, shares, the lock it sleeps on, the lock the caller sleeps on,
; the claims on its share's pieces
%Worker = type { i64, ptr, ptr, i64, i64, %Lock, %Lock, i64, [4 x i64] }
; in use, started workers, workers
%Pool = type { i64, i64, ptr }

define internal void @sleep(ptr %lock) #0 {
  %fields = load %Lock, ptr %lock
  %acquire = extractvalue %Lock %fields, 0
  %handle = extractvalue %Lock %fields, 2
  %acquired = call i32 %acquire(ptr %handle, i32 1)
  ret void
}

; Sets the state, and wakes the other side if the old state says that it sleeps.
define internal void @signal(ptr %state, i64 %new, i64 %sleeping, ptr %lock) #0 {
  %old = atomicrmw xchg ptr %state, i64 %new acq_rel
  %sleeps = icmp eq i64 %old, %sleeping
  br i1 %sleeps, label %wake, label %done
wake:
  %fields = load %Lock, ptr %lock
  %release = extractvalue %Lock %fields, 1
  %handle = extractvalue %Lock %fields, 2
  call void %release(ptr %handle)
  br label %done
done:
  ret void
}

define internal i1 @swap(ptr %state, i64 %from, i64 %to) #0 {
  %pair = cmpxchg ptr %state, i64 %from, i64 %to acq_rel acquire
  %swapped = extractvalue { i64, i1 } %pair, 1
  ret i1 %swapped
}

; Returns once the state has left %waiting.
define internal void @await(ptr %state, i64 %waiting, i64 %sleeping, ptr %lock) #0 {
entry:
  br label %look
look:
  %spins = phi i64 [0, %entry], [%more, %spin]
  %now = load atomic i64, ptr %state acquire, align 8
  %same = icmp eq i64 %now, %waiting
  br i1 %same, label %spin, label %done
spin:
  PAUSE
  %more = add i64 %spins, 1
  %patient = icmp ult i64 %more, SPINS
  br i1 %patient, label %look, label %tired
tired:
  %announced = call i1 @swap(ptr %state, i64 %waiting, i64 %sleeping)
  br i1 %announced, label %block, label %done
block:
  call void @sleep(ptr %lock)
  br label %done
done:
  ret void
}

define internal void @run_piece(ptr %frame, ptr %launch, i64 %piece, i64 %pieces, i64 %thread) #0 {
  %f = load %Frame, ptr %frame
  %addresses = extractvalue %Frame %f, 2
  %all_scratch = extractvalue %Frame %f, 6
  %scratch_size = extractvalue %Frame %f, 7
  %stop = extractvalue %Frame %f, 9
  %offset = mul i64 %thread, %scratch_size
  %scratch = getelementptr i8, ptr %all_scratch, i64 %offset
  %s = load %Launch, ptr %launch
  %function = extractvalue %Launch %s, 0
  %tasks = extractvalue %Launch %s, 1
  %arguments = extractvalue %Launch %s, 3
  %first = extractvalue %Launch %s, 4
  %skipped = mul i64 %first, %pieces
  %earlier = mul i64 %tasks, %piece
  %before = add i64 %skipped, %earlier
  %through = add i64 %before, %tasks
  %begin = udiv i64 %before, %pieces
  %end = udiv i64 %through, %pieces
  call void %function(ptr %addresses, ptr %arguments, i64 %begin, i64 %end, ptr %scratch, ptr %stop)
  ret void
}

; Runs what is unclaimed of %reach shares, starting with the thread's own.
define internal void @claim(
    ptr %frame, ptr %launch, ptr %workers, i64 %shares, i64 %own, i64 %reach) #0 {
entry:
  %pieces_place = getelementptr %Launch, ptr %launch, i64 0, i32 5
  %pieces = load i64, ptr %pieces_place
  %all = mul i64 %pieces, %shares
  br label %look
look:
  %distance = phi i64 [0, %entry], [%distance, %run], [%further, %move_on]
  %around = add i64 %own, %distance
  %share = urem i64 %around, %shares
  %claims = getelementptr %Worker, ptr %workers, i64 %share, i32 7
  %seen = load atomic i64, ptr %claims monotonic, align 8
  %seems_open = icmp ult i64 %seen, %pieces
  br i1 %seems_open, label %try, label %move_on
try:
  %piece = atomicrmw add ptr %claims, i64 1 monotonic
  %is_open = icmp ult i64 %piece, %pieces
  br i1 %is_open, label %run, label %move_on
run:
  %earlier = mul i64 %share, %pieces
  %number = add i64 %earlier, %piece
  call void @run_piece(ptr %frame, ptr %launch, i64 %number, i64 %all, i64 %own)
  br label %look
move_on:
  %further = add i64 %distance, 1
  %within = icmp ult i64 %further, %reach
  br i1 %within, label %look, label %done
done:
  ret void
}

define void @work(ptr %worker) #0 {
entry:
  %own_lock = getelementptr %Worker, ptr %worker, i64 0, i32 5
  %callers_lock = getelementptr %Worker, ptr %worker, i64 0, i32 6
  %job_place = getelementptr %Worker, ptr %worker, i64 0, i32 1
  br label %idle
idle:
  call void @await(ptr %worker, i64 0, i64 3, ptr %own_lock)
  %taken = call i1 @swap(ptr %worker, i64 1, i64 2)
  br i1 %taken, label %working, label %idle
working:
  %job = load { ptr, ptr, i64, i64 }, ptr %job_place
  %frame = extractvalue { ptr, ptr, i64, i64 } %job, 0
  %launch = extractvalue { ptr, ptr, i64, i64 } %job, 1
  %share = extractvalue { ptr, ptr, i64, i64 } %job, 2
  %shares = extractvalue { ptr, ptr, i64, i64 } %job, 3
  %back = sub i64 0, %share
  %workers = getelementptr %Worker, ptr %worker, i64 %back
  %reach = call i64 @llvm.umin.i64(i64 %shares, i64 NEIGHBOURS)
  call void @claim(ptr %frame, ptr %launch, ptr %workers, i64 %shares, i64 %share, i64 %reach)
  call void @signal(ptr %worker, i64 0, i64 4, ptr %callers_lock)
  br label %idle
}

; Worker 0 stands for the caller, and holds only its claims.
define internal void @run_shared(ptr %frame, ptr %launch, i64 %shares, ptr %workers) #0 {
entry:
  br label %open
open:
  %opened = phi i64 [0, %entry], [%next_opened, %open]
  %claims = getelementptr %Worker, ptr %workers, i64 %opened, i32 7
  store atomic i64 0, ptr %claims monotonic, align 8
  %next_opened = add i64 %opened, 1
  %more_closed = icmp ult i64 %next_opened, %shares
  br i1 %more_closed, label %open, label %offer
offer:
  %share = phi i64 [1, %open], [%next_share, %offer]
  %worker = getelementptr %Worker, ptr %workers, i64 %share
  %frame_place = getelementptr %Worker, ptr %worker, i64 0, i32 1
  store ptr %frame, ptr %frame_place
  %launch_place = getelementptr %Worker, ptr %worker, i64 0, i32 2
  store ptr %launch, ptr %launch_place
  %share_place = getelementptr %Worker, ptr %worker, i64 0, i32 3
  store i64 %share, ptr %share_place
  %shares_place = getelementptr %Worker, ptr %worker, i64 0, i32 4
  store i64 %shares, ptr %shares_place
  %workers_lock = getelementptr %Worker, ptr %worker, i64 0, i32 5
  call void @signal(ptr %worker, i64 1, i64 3, ptr %workers_lock)
  %next_share = add i64 %share, 1
  %more_offers = icmp ult i64 %next_share, %shares
  br i1 %more_offers, label %offer, label %own
own:
  call void @claim(ptr %frame, ptr %launch, ptr %workers, i64 %shares, i64 0, i64 %shares)
  br label %reclaim
reclaim:
  %offered = phi i64 [1, %own], [%next_offered, %reclaim]
  %slow = getelementptr %Worker, ptr %workers, i64 %offered
  %withdrawn = call i1 @swap(ptr %slow, i64 1, i64 0)
  %next_offered = add i64 %offered, 1
  %more_offered = icmp ult i64 %next_offered, %shares
  br i1 %more_offered, label %reclaim, label %join
join:
  %joined = phi i64 [1, %reclaim], [%next_joined, %join]
  %busy = getelementptr %Worker, ptr %workers, i64 %joined
  %callers_lock = getelementptr %Worker, ptr %busy, i64 0, i32 6
  call void @await(ptr %busy, i64 2, i64 4, ptr %callers_lock)
  %next_joined = add i64 %joined, 1
  %more_busy = icmp ult i64 %next_joined, %shares
  br i1 %more_busy, label %join, label %done
done:
  ret void
}

; While another call has the pool, a launch runs on this thread alone.
define internal void @run_launch(ptr %frame, ptr %launch, i64 %threads, ptr %pool) #0 {
  %most_place = getelementptr %Launch, ptr %launch, i64 0, i32 2
  %most = load i64, ptr %most_place
  %started_place = getelementptr %Pool, ptr %pool, i64 0, i32 1
  %started = load atomic i64, ptr %started_place acquire, align 8
  %available = add i64 %started, 1
  %wanted = call i64 @llvm.umin.i64(i64 %most, i64 %threads)
  %shares = call i64 @llvm.umin.i64(i64 %wanted, i64 %available)
  %several = icmp ugt i64 %shares, 1
  br i1 %several, label %claim, label %alone
claim:
  %claimed = call i1 @swap(ptr %pool, i64 0, i64 1)
  br i1 %claimed, label %shared, label %alone
shared:
  %workers_place = getelementptr %Pool, ptr %pool, i64 0, i32 2
  %workers = load ptr, ptr %workers_place
  call void @run_shared(ptr %frame, ptr %launch, i64 %shares, ptr %workers)
  store atomic i64 0, ptr %pool release, align 8
  ret void
alone:
  call void @run_piece(ptr %frame, ptr %launch, i64 0, i64 1, i64 0)
  ret void
}

define void @run(ptr %frame, ptr %pool) #0 {
entry:
  %f = load %Frame, ptr %frame
  %launches = extractvalue %Frame %f, 0
  %launch_count = extractvalue %Frame %f, 1
  %addresses = extractvalue %Frame %f, 2
  %arrays = extractvalue %Frame %f, 3
  %array_count = extractvalue %Frame %f, 4
  %data_offset = extractvalue %Frame %f, 5
  %threads = extractvalue %Frame %f, 8
  %stop = extractvalue %Frame %f, 9
  br label %arrays_left
arrays_left:
  %bound = phi i64 [0, %entry], [%next_bound, %bind]
  %unbound = icmp ult i64 %bound, %array_count
  br i1 %unbound, label %bind, label %launches_left
bind:
  %array_place = getelementptr ptr, ptr %arrays, i64 %bound
  %array = load ptr, ptr %array_place
  %data_place = getelementptr i8, ptr %array, i64 %data_offset
  %data = load ptr, ptr %data_place
  %address_place = getelementptr ptr, ptr %addresses, i64 %bound
  store ptr %data, ptr %address_place
  %next_bound = add i64 %bound, 1
  br label %arrays_left
launches_left:
  %at = phi i64 [0, %arrays_left], [%next, %launch]
  %unfinished = icmp ult i64 %at, %launch_count
  %flag = load volatile i64, ptr %stop
  %wanted = icmp eq i64 %flag, 0
  %onward = and i1 %unfinished, %wanted
  br i1 %onward, label %launch, label %done
launch:
  %current = getelementptr %Launch, ptr %launches, i64 %at
  call void @run_launch(ptr %frame, ptr %current, i64 %threads, ptr %pool)
  %next = add i64 %at, 1
  br label %launches_left
done:
  ret void
}

declare i64 @llvm.umin.i64(i64, i64)
attributes #0 = { nounwind }
"""


def pool_source(cpu: Cpu) -> str:
    declaration, pause = _PAUSES.get(cpu.architecture, ("", ""))
    source = _SOURCE.replace("SPINS", str(_SPINS)).replace("NEIGHBOURS", str(_NEIGHBOURS))
    return source.replace("PAUSE", pause) + declaration
