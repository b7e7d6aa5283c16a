"""llama.cpp's server, running inside this process.

It always listens, so it gets a socket in a private folder and a random key.
"""

import atexit
import ctypes
import http.client
import json
import os
import secrets
import shutil
import signal
import socket
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from backchat.brain.budget import ContextFull
from backchat.errors import BackchatError
from backchat.models.gguf_header import check_fit, read_header
from backchat.models.profiles import BrainFiles
from backchat.settings import Settings
from backchat.system.machine import (
    allowed_cpus,
    gpu_name,
    gpu_room_mb,
    llama_cpp,
    usable_cores,
    usable_memory_gb,
)
from backchat.wire.hosts import excerpt

Json = dict[str, Any]

# When old turns go, the server moves the rest up in its cache and computes nothing again. A run this long
# cannot match by chance.
SHORTEST_MOVED_TOKENS = 32
_CPU_BATCH_TOKENS = 64  # a request can be stopped only between batches
_QUICK_LOAD_BYTES = 500e6
_MOST_THREADS = 8  # beyond this a token waits on memory, and the ears and the voice need cores too
_LONGEST_STEP_S = 5
_GPU_SPARE_MB = 1536  # for working buffers; llama.cpp aborts the process when it cannot have one

_direct_calls: set[threading.Event] = set()  # each is set when its call has ended
_exiting = threading.Event()
_starting: list[Any] = []  # the library hangs if a server is dropped before its loop has begun, as on Ctrl-C


@atexit.register
def _end_direct_calls() -> None:
    """A thread that calls back from the library while Python exits would abort the process."""
    _exiting.set()
    for ended in list(_direct_calls):
        ended.wait(_LONGEST_STEP_S)


class LlamaServer:
    def __init__(
        self, settings: Settings, files: BrainFiles, context_tokens: int, template: str = ""
    ) -> None:
        """`template` replaces the model's own chat template."""
        check_fit(files.model, files.projector, files.head)
        self.gpu = gpu_name()
        self._gpu_layers = _gpu_layers(files, context_tokens * settings.web.sessions) if self.gpu else 0
        if self._gpu_layers >= 0:
            self.gpu = f"{self.gpu} ({self._gpu_layers} layers)" if self._gpu_layers else None
        self.threads = _cpu_threads(settings)
        self._has_projector = files.projector is not None
        self._key = secrets.token_urlsafe()
        self.folder = folder = Path(tempfile.mkdtemp(prefix="backchat-"))
        self._remove_folder = weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        params = self._params(settings, files, context_tokens)
        params.chat_template = template
        params.hostnames = [str(folder / "llm.sock") if hasattr(socket, "AF_UNIX") else "127.0.0.1"]
        try:
            with _interruptible(files.model), _unpinned_afterwards():
                _starting.extend(map(llama_cpp().Server, [params]))  # no signal can come between the two
                self._server = _starting[-1]
        except RuntimeError:
            self._remove_folder()
            names = " with ".join(str(path) for path in (files.model, files.projector, files.head) if path)
            causes = "damaged, mismatched or too large for this machine"
            raise BackchatError(f"cannot load {names} ({causes}); --verbosity 2 shows why") from None
        self._address: str = self._server.listening_address
        self.call("/lora-adapters")  # which only the loop can answer
        _starting.remove(self._server)

    def _params(self, settings: Settings, files: BrainFiles, context_tokens: int) -> Any:
        library = llama_cpp()
        params = library.CommonParams()
        params.model.path = str(files.model)
        params.api_keys = [self._key]
        params.slot_save_path = f"{self.folder}/"
        params.offline = True
        params.ui = params.endpoint_slots = False
        params.n_threads_http = settings.web.sessions + 1
        params.verbosity = 3 if settings.verbosity >= 2 else -1
        params.enable_reasoning = 0
        params.fit_params = False  # it moves no layer without a buffer that the library cannot pass
        params.n_gpu_layers = self._gpu_layers
        if not self.gpu:  # there may be one, with no room
            params.speculative.draft.n_gpu_layers = 0
            params.mmproj_use_gpu, params.no_op_offload = False, True
        # Each conversation owns a slot and its share of the cache, and nothing is copied between them.
        params.n_parallel = settings.web.sessions
        params.n_ctx = context_tokens * settings.web.sessions
        params.kv_unified = params.cache_idle_slots = False
        params.cache_ram_mib = 0
        params.swa_full = True  # so any prefix can be returned to, with no checkpoints
        if not self.gpu:
            # ggml's CPU flash attention costs three times as much for each token of history in a small batch.
            params.flash_attn_type = library.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
        if not self.gpu and not files.projector:  # a picture must fit in one batch
            params.n_batch = params.n_ubatch = _CPU_BATCH_TOKENS
        if not self.gpu and _is_better_read(files.model):
            params.load_mode = library.llama_load_mode.LLAMA_LOAD_MODE_NONE
        params.n_cache_reuse = 0 if files.projector else SHORTEST_MOVED_TOKENS
        pools = [params.cpuparams, params.cpuparams_batch]
        if files.projector:
            params.mmproj.path = str(files.projector)
        if files.head:
            params.speculative.types = [library.common_speculative_type.COMMON_SPECULATIVE_TYPE_DRAFT_MTP]
            draft = params.speculative.draft
            draft.mparams.path = str(files.head)
            draft.n_max = settings.mtp.draft_tokens
            pools += [draft.cpuparams, draft.cpuparams_batch]
        for pool in pools:
            pool.n_threads, pool.poll = self.threads, 0
            if 1 < self.threads == len(cpus := allowed_cpus()):
                # With no core to spare, a busy neighbour would crowd two threads onto one, where each spins
                # away its time waiting for the other: ten times slower than being held to a core each.
                pool.cpumask = [cpu in cpus for cpu in range(len(pool.cpumask))]
                pool.mask_valid = pool.strict_cpu = True
        return params

    def call(self, path: str, body: Json | None = None) -> Json:
        """An endpoint that the library offers only over its socket."""
        with self._response(path, body) as response:
            answer: Json = json.load(response)
        return answer

    def tokenise(self, text: str, first: bool = False) -> list[int]:
        tokens: list[int] = self.call("/tokenize", {"content": text, "add_special": first})["tokens"]
        return tokens

    def complete(self, body: Json, on_chunk: Callable[[Json], bool]) -> None:
        """Stream a completion until it ends or `on_chunk` returns true."""
        if not self._has_projector:
            self._stream_directly("handle_completions", body, on_chunk)
            return
        # The direct call then takes neither tokens nor media. Here a cancel costs one more step.
        self._check_open()
        with self._response("/completion", body | {"stream": True}) as lines:
            for line in lines:
                if line.startswith(b"data:") and self._is_last(json.loads(line[5:]), on_chunk):
                    break

    def complete_chat(self, body: Json, on_chunk: Callable[[Json], bool]) -> None:
        """As `complete`, for a body of the chat completions API."""
        self._stream_directly("handle_chat_completions", body, on_chunk)

    def _stream_directly(self, method: str, body: Json, on_chunk: Callable[[Json], bool]) -> None:
        raised: list[BaseException] = []

        def is_last(chunk: Json) -> bool:
            try:
                return self._is_last(chunk, on_chunk)
            except BaseException as error:  # the library would swallow it
                raised.append(error)
                return True

        server = self._server
        self._check_open()
        _direct_calls.add(ended := threading.Event())
        try:
            getattr(server, method)(body | {"stream": True}, is_last)
        except RuntimeError as error:
            raise failure({"message": str(error)}) from None
        finally:
            del server  # if it was closed meanwhile, this is what stops it
            _direct_calls.remove(ended)
            ended.set()
        if raised:
            raise raised.pop()

    def _is_last(self, chunk: Json, on_chunk: Callable[[Json], bool]) -> bool:
        if "error" in chunk:
            raise failure(chunk["error"])
        return on_chunk(chunk) or not self._server or _exiting.is_set()

    def _check_open(self) -> None:
        if not self._server or _exiting.is_set():
            raise BackchatError("the model has been closed")

    @contextmanager
    def _response(self, path: str, body: Json | None) -> Iterator[http.client.HTTPResponse]:
        """Leaving early closes the connection, which stops the request."""
        scheme, _, place = self._address.partition("://")
        connection = http.client.HTTPConnection("localhost" if scheme == "unix" else place)
        try:
            if scheme == "unix":
                connection.sock = socket.socket(socket.AF_UNIX)
                connection.sock.connect(place)
            method, payload = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
            connection.request(method, path, payload, {"Authorization": f"Bearer {self._key}"})
            with connection.getresponse() as response:
                if response.status != 200:
                    raise failure(json.load(response)["error"])
                yield response
        except (OSError, http.client.HTTPException) as error:
            raise BackchatError(f"the model does not answer: {error}") from None
        finally:
            connection.close()

    def close(self) -> None:
        """Does not wait for a request in flight: that ends at its next step, and the server with it."""
        self._server = None
        self._remove_folder()


def _cpu_threads(settings: Settings) -> int:
    spared_cores = 1 if settings.web.sessions > 1 else 0  # for hearing one caller while answering another
    return settings.llm.threads or min(max(1, usable_cores() - spared_cores), _MOST_THREADS)


def _is_better_read(model: Path) -> bool:
    """Whether to read the file, not map it. A CPU repacks the weights, so mapped they are in memory twice.

    Mapping is still better for a file that may not fit, or has tables of which only a few rows are used.
    """
    fits_easily = model.stat().st_size < usable_memory_gb() * 2**30 / 2
    return fits_easily and not read_header(model).host_bytes


def _gpu_layers(files: BrainFiles, cache_tokens: int) -> int:
    """How many the GPU has room for; -1 is all of them."""
    header = read_header(files.model)
    needed = files.model.stat().st_size - header.host_bytes + header.token_bytes * cache_tokens
    companions = sum(path.stat().st_size for path in (files.projector, files.head) if path)
    room = gpu_room_mb(_GPU_SPARE_MB) * 2**20 - companions
    return -1 if room >= needed else max(0, int(header.layers * room / needed))


@contextmanager
def _interruptible(model: Path) -> Iterator[None]:
    """Loading holds the GIL, so while a large model loads, Ctrl-C is left to end the process by itself."""
    if model.stat().st_size < _QUICK_LOAD_BYTES:
        yield
        return
    # Unlike signal.signal, this works from any thread.
    set_handler = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)(
        ("PyOS_setsig", ctypes.pythonapi)
    )
    previous = set_handler(signal.SIGINT, signal.SIG_DFL.value)
    try:
        yield
    finally:
        set_handler(signal.SIGINT, previous)


@contextmanager
def _unpinned_afterwards() -> Iterator[None]:
    """Loading runs the model once, which holds the thread that loads it to one core."""
    cpus = allowed_cpus()
    try:
        yield
    finally:
        if cpus:
            os.sched_setaffinity(0, cpus)


def failure(error: Json) -> BackchatError:
    kind = ContextFull if error.get("type") == "exceed_context_size_error" else BackchatError
    return kind("the model failed: " + excerpt(str(error.get("message"))))
