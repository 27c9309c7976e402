"""Audio and video files with the faults that real ones have, made from any sound."""

from dataclasses import dataclass
from fractions import Fraction

import av
import numpy as np


@dataclass
class Track:
    parts: list  # of (the second at which it starts, samples)
    language: str | None = None
    default: bool = False


def resampled(samples, old_rate, rate):
    times = np.arange(len(samples) * rate // old_rate) / rate
    return np.interp(times, np.arange(len(samples)) / old_rate, samples)


def mux(path, codec, tracks, rate=16000, layout="mono", video_seconds=0, options=None):
    """Each part is encoded by itself, so that the time between parts is a gap in the timestamps."""
    with av.open(str(path), "w", options=options) as media:
        video = media.add_stream("mpeg4", rate=1, width=16, height=16) if video_seconds else None
        streams = [media.add_stream(codec, rate=rate, layout=layout) for _ in tracks]
        for stream, track in zip(streams, tracks, strict=True):
            stream.disposition = av.stream.Disposition.default.value if track.default else 0
            if track.language:
                stream.metadata["language"] = track.language
        if video:
            for second in range(video_seconds):
                picture = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))
                picture.pts = second
                media.mux(video.encode(picture))
            media.mux(video.encode(None))
        media.start_encoding()
        for stream, track in zip(streams, tracks, strict=True):
            for start, samples in track.parts:
                channels = np.tile(samples.astype(np.float32), (len(stream.layout.channels), 1))
                frame = av.AudioFrame.from_ndarray(channels, format="fltp", layout=layout)
                frame.sample_rate, frame.pts, frame.time_base = rate, round(start * rate), Fraction(1, rate)
                encoder = stream.codec_context
                if len(track.parts) > 1:
                    encoder = av.CodecContext.create(codec, "w")
                    encoder.sample_rate, encoder.layout, encoder.format = rate, layout, stream.format
                for packet in [*encoder.encode(frame), *encoder.encode(None)]:
                    packet.stream = stream
                    media.mux(packet)
    return path


def encoded(path, samples, rate=16000, layout="mono", codec="libmp3lame", options=None):
    """The bytes of a file with these 16 kHz samples."""
    track = Track([(0, resampled(samples, 16000, rate))])
    return mux(path, codec, [track], rate, layout, options=options).read_bytes()


def overwritten(data, share, count):
    """With count bytes of noise, starting at that share of its length."""
    start = int(share * len(data))
    return data[:start] + np.random.default_rng(1).bytes(count) + data[start + count :]
