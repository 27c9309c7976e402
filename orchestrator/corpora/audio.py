"""Any audio or video file, as 16 kHz mono."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from orchestrator.errors import OrchestratorError

RATE = 16_000
_BLOCK = 10 * RATE
_QUIET_CHANNEL = 0.05  # of the loudest channel's energy


def _mono(channels: Any) -> Any:
    """The mean of the channels that carry sound, so that speech on one side keeps its level."""
    if len(channels) == 1:
        return channels[0]
    energy = np.square(channels).sum(axis=1)
    mixed = channels[energy >= _QUIET_CHANNEL * energy.max()].mean(axis=0)
    cancelled = np.square(mixed).sum() < _QUIET_CHANNEL * energy.max()  # one side's phase is inverted
    return channels[energy.argmax()] if cancelled else mixed


def _is_cut_wav(path: Path) -> bool:
    """FFmpeg reads a cut-off WAV file as a shorter one. Streamed files declare no length, or the largest."""
    with path.open("rb") as file:
        head = file.read(8)
    declared = int.from_bytes(head[4:], "little")
    return head[:4] == b"RIFF" and path.stat().st_size + 1024 < declared < 0x7FFF0000


class Recording:
    """Decodes block by block. Afterwards, `truncated` says whether the file ended early."""

    def __init__(self, path: Path) -> None:
        self.path, self.seconds, self.truncated = path, 0.0, False

    def _frames(self) -> Iterator[Any]:
        import av

        # A playlist must not lead us to the network.
        with av.open(
            str(self.path.absolute()), options={"protocol_whitelist": "file"}, metadata_errors="ignore"
        ) as media:
            if not media.streams.audio:
                raise OrchestratorError(f"{self.path}: has no sound track.")
            stream = media.streams.audio[0]
            resampler = av.AudioResampler(format="fltp", rate=RATE)
            decoded = 0.0
            try:
                for frame in media.decode(stream):
                    decoded += frame.samples / frame.sample_rate
                    yield from resampler.resample(frame)
            except av.FFmpegError:
                self.truncated = True
            yield from resampler.resample(None)
            declared = float(stream.duration * stream.time_base) if stream.duration and stream.time_base else 0.0
            self.truncated |= decoded < 0.9 * declared - 0.2 or _is_cut_wav(self.path)

    def blocks(self) -> Iterator[Any]:
        import av

        if not self.path.is_file():
            raise OrchestratorError(f"{self.path}: no such file.")
        pending, length = [], 0
        try:
            for frame in self._frames():
                pending.append(np.nan_to_num(frame.to_ndarray()))
                length += frame.samples
                self.seconds += frame.samples / RATE
                if length >= _BLOCK:
                    yield _mono(np.concatenate(pending, axis=1))
                    pending, length = [], 0
        except (av.FFmpegError, ValueError) as error:
            cause = "is empty" if not self.path.stat().st_size else f"is not readable audio ({error})"
            raise OrchestratorError(f"{self.path}: {cause}.") from None
        if pending:
            yield _mono(np.concatenate(pending, axis=1))


def as_int16(samples: Any) -> Any:
    return np.clip(np.rint(samples * 32768), -32768, 32767).astype(np.int16)


def write_clip(path: Path, samples: Any) -> None:
    import io

    import soundfile

    # Through memory, so that a full disk is an OSError and not libsndfile's own.
    encoded = io.BytesIO()
    soundfile.write(encoded, samples if samples.dtype == np.int16 else as_int16(samples), RATE, format="FLAC")
    path.write_bytes(encoded.getvalue())
