"""Any audio or video file, as 16 kHz mono on the clock that a player shows."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from orchestrator.corpora.speech.tracks import choose_track, describe_track
from orchestrator.errors import OrchestratorError
from orchestrator.messages import some

RATE = 16_000
_BLOCK = 10 * RATE
_QUIET_CHANNEL = 0.05  # of the loudest channel's energy

# In seconds. Timestamps may be off by _JITTER before sound is moved, as in FFmpeg's own resampler.
_JITTER = 0.1
_LONGEST_OVERLAP = 0.5  # a longer step back is a clock that starts again, as in files joined end to end
_LONGEST_GAP = 3 * 3600  # a longer step ahead is a broken timestamp
_MOST_READ_ERRORS = 100  # in a row

_WITHOUT_TIMESTAMPS = {"mp3", "aac", "ac3", "eac3"}  # FFmpeg counts their frames, and misses those it cannot find
_WITHOUT_GAPS = {"flac", "ogg"}  # their readers drop what fails its checksum, and report no error


def _mono(channels: Any) -> Any:
    """Speech on one side keeps its level, and a quiet voice on the other side stays in the mix."""
    if len(channels) == 1:
        return channels[0]
    energy = np.square(channels).sum(axis=1)
    mixed = channels.sum(axis=0) / int(np.count_nonzero(energy >= _QUIET_CHANNEL * energy.max()))
    cancelled = np.square(mixed).sum() < _QUIET_CHANNEL * energy.max()  # one side's phase is inverted
    return channels[energy.argmax()] if cancelled else mixed


def _is_cut_wav(path: Path) -> bool:
    """FFmpeg reads a cut-off WAV file as a shorter one. Streamed files declare no length, or the largest."""
    with path.open("rb") as file:
        head = file.read(8)
    declared = int.from_bytes(head[4:], "little")
    return head[:4] == b"RIFF" and path.stat().st_size + 1024 < declared < 0x7FFF0000


def _track_seconds(media: Any, stream: Any) -> float:
    """The length that the sound itself claims, or 0. A picture may go on for longer."""
    if "matroska" in media.format.name and len(media.streams) > 1:  # FFmpeg gives its tracks the whole file's length
        tag = re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", ""))
        return 3600 * int(tag[1]) + 60 * int(tag[2]) + float(tag[3]) - (media.start_time or 0) / 1e6 if tag else 0.0
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    return (media.duration or 0) / 1e6 if len(media.streams) == 1 else 0.0


class Damage(NamedTuple):
    """A part of a recording that could not be decoded, in seconds. Silence takes its place."""

    start: float
    end: float

    def __str__(self) -> str:
        return f"at {self.start:.1f} s" if self.end - self.start < 0.2 else f"from {self.start:.1f} to {self.end:.1f} s"


class _Unreadable(NamedTuple):
    uncounted_seconds: float  # of sound that it held, and that the timestamps after it leave out


def _decoded(media: Any, stream: Any) -> Iterator[Any]:
    """The stream's frames, with an _Unreadable for each piece that fails."""
    import av

    if stream.codec_context.name == "flac":  # or it would play a damaged frame as noise
        stream.codec_context.options = {"err_detect": "crccheck+explode"}
    read_errors, in_tag = 0, False
    while read_errors < _MOST_READ_ERRORS:
        try:
            for packet in media.demux(stream):
                try:
                    frames = packet.decode()
                except av.FFmpegError:
                    in_tag |= b"ID3" in bytes(packet)[:200]  # where two files were joined; a tag takes no time
                    uncounted = 0.0
                    if media.format.name in _WITHOUT_TIMESTAMPS and stream.bit_rate and not in_tag:
                        uncounted = 8 * packet.size / stream.bit_rate - float((packet.duration or 0) * stream.time_base)
                    yield _Unreadable(max(0.0, uncounted))
                    continue
                if frames:
                    read_errors, in_tag = 0, False
                yield from frames
                if packet.is_corrupt:
                    yield _Unreadable(0.0)
            return
        except av.FFmpegError:
            read_errors += 1
            yield _Unreadable(0.0)


class Recording:
    """One sound track of a file, decoded block by block.

    A sample's place is its time in the container: a late start, a gap and a damaged spot are filled with silence.
    `track` counts from 1; without it, a track tagged with `language` is preferred to the default one.
    `channel` counts from 0, as in Kaldi; without it, the channels are mixed.

    Once decoding has begun, `declared_seconds` is the length that the file claims (or 0), and `track_choice` says
    which track is used if there are several. Afterwards, `seconds` is the true length, `damaged` lists the spots
    that were skipped, and `truncated` says whether the file ended early.
    """

    def __init__(
        self, path: Path, track: int | None = None, language: str | None = None, channel: int | None = None
    ) -> None:
        self.path, self._track, self._language, self._channel = path, track, language, channel
        self.seconds, self.declared_seconds, self.truncated, self.track_choice = 0.0, 0.0, False, ""
        self.damaged: list[Damage] = []

    def damage_warning(self) -> str:
        return f"{self.path} is damaged {some([str(spot) for spot in self.damaged])}. The rest was used."

    def _stream(self, media: Any) -> Any:
        streams = media.streams.audio
        chosen = choose_track(streams, self._track, self._language, str(self.path))
        if others := [describe_track(streams, number) for number in range(1, len(streams) + 1) if number != chosen]:
            self.track_choice = f"{self.path}: using sound track {describe_track(streams, chosen)}, not {some(others)}."
        return streams[chosen - 1]

    def _note_damage(self, start: float, end: float) -> None:
        if self.damaged and start - self.damaged[-1].end < 1:
            start = self.damaged.pop().start
        self.damaged.append(Damage(start, end))

    def _placed(self, media: Any) -> Iterator[tuple[float, Any]]:
        """Each frame, after the seconds of silence that belong before it. They are negative if the sound ran ahead."""
        stream = self._stream(media)
        if stream.codec_context is None:
            raise OrchestratorError(f"{self.path}: its sound is in a format that FFmpeg cannot decode.")
        self.declared_seconds = (media.duration or 0) / 1e6
        shift = -(media.start_time or 0) / 1e6  # from a timestamp to our clock
        exact = media.format.name == "flac"  # it counts samples, so the smallest gap is a lost frame
        clock, previous_time, after_damage = 0.0, None, False
        for frame in _decoded(media, stream):
            if isinstance(frame, _Unreadable):
                shift, after_damage = shift + frame.uncounted_seconds, True
                continue
            time = clock - shift if frame.time is None else frame.time
            gap, is_first = time + shift - clock, previous_time is None
            advances, previous_time = previous_time is not None and time > previous_time, time
            if not -_LONGEST_OVERLAP <= gap <= _LONGEST_GAP:
                shift, gap = shift - gap, 0.0
            elif gap < (0.001 if is_first or after_damage or exact else _JITTER) and not (advances and gap < -_JITTER):
                gap = 0.0
            if after_damage or (gap > 0 and not is_first and media.format.name in _WITHOUT_GAPS):
                self._note_damage(clock, clock + max(0.0, gap))
            clock, after_damage = clock + gap + frame.samples / frame.sample_rate, False
            yield gap, frame
        declared = _track_seconds(media, stream)
        # A tag after the last frame fails to decode too, but then no sound is missing.
        broke_off = after_damage and not 0 < declared < clock + _JITTER
        self.truncated = broke_off or clock < 0.9 * declared - 0.2 or _is_cut_wav(self.path)

    def _pieces(self) -> Iterator[Any]:
        """Arrays of channels by samples, at our rate. The number of channels may change."""
        import av

        def resampled(frame: Any) -> list[Any]:
            return [np.nan_to_num(each.to_ndarray()) for each in resampler.resample(frame)] if resampler else []

        resampler, form, surplus = None, None, 0
        # A playlist must not lead us to the network.
        with av.open(
            str(self.path.absolute()), options={"protocol_whitelist": "file"}, metadata_errors="ignore"
        ) as media:
            for gap, frame in self._placed(media):
                frame_form = (frame.sample_rate, frame.layout.name, frame.format.name)
                if gap or frame_form != form:
                    yield from resampled(None)
                    resampler, form = av.AudioResampler(format="fltp", rate=RATE), frame_form
                for left in range(round(gap * RATE), 0, -_BLOCK):
                    yield np.zeros((len(frame.layout.channels), min(left, _BLOCK)), np.float32)
                frame.pts, surplus = None, surplus + max(0, round(-gap * RATE))
                for piece in resampled(frame):
                    if surplus < piece.shape[1]:
                        yield piece[:, surplus:]
                    surplus = max(0, surplus - piece.shape[1])
            yield from resampled(None)

    def _block(self, pieces: list[Any]) -> Any:
        channels = np.concatenate(pieces, axis=1)
        if self._channel is None:
            return _mono(channels)
        if self._channel >= len(channels):
            raise OrchestratorError(f"{self.path}: has no channel {self._channel}. The first is number 0.")
        return channels[self._channel]

    def blocks(self) -> Iterator[Any]:
        """The sound from time 0 to its end, as float32 arrays of about ten seconds."""
        import av

        if not self.path.is_file():
            raise OrchestratorError(f"{self.path}: no such file.")
        self.seconds, self.damaged = 0.0, []
        pending: list[Any] = []
        length = 0
        try:
            for piece in self._pieces():
                if pending and (length >= _BLOCK or len(piece) != len(pending[0])):
                    yield self._block(pending)
                    pending, length = [], 0
                pending.append(piece)
                length += piece.shape[1]
                self.seconds += piece.shape[1] / RATE
        except (av.FFmpegError, ValueError) as error:
            cause = "is empty" if not self.path.stat().st_size else f"is not readable audio ({error})"
            raise OrchestratorError(f"{self.path}: {cause}.") from None
        if pending:
            yield self._block(pending)


def as_int16(samples: Any) -> Any:
    return np.clip(np.rint(samples * 32768), -32768, 32767).astype(np.int16)


def write_clip(path: Path, samples: Any) -> None:
    import soundfile

    # Through memory, so that a full disk is an OSError and not libsndfile's own.
    encoded = io.BytesIO()
    soundfile.write(encoded, samples if samples.dtype == np.int16 else as_int16(samples), RATE, format="FLAC")
    path.write_bytes(encoded.getvalue())
