"""GNU Radio's side of the benchmarks and tests. `gnuradio_peer` runs it in the system's Python.

Usage: python3 gnuradio_flowgraphs.py FUNCTION JSON_ARGUMENTS. The result is printed as JSON.
"""

import json
import math
import sys
import time

from gnuradio import analog, blocks, digital, filter, gr
from gnuradio.filter import firdes

BUFFER_ITEMS = 1 << 17
RDS_RATE_HZ = 19_000


def _cu8_source(path):
    # Adding 128 makes the bytes signed, which VOLK converts at full speed.
    return [
        blocks.file_source(gr.sizeof_char, path),
        blocks.add_const_bb(128),
        blocks.interleaved_char_to_complex(False, 128.0),
    ]


def _enlarge(block):
    for each in [block, *getattr(block, "__dict__", {}).values()]:
        if hasattr(each, "set_min_output_buffer"):
            each.set_min_output_buffer(BUFFER_ITEMS)


def receive(path, rate_hz, offsets_hz, channel_filter, audio_decimation):
    """The CPU seconds that it takes to turn each station of a cu8 file into 22,050 Hz audio."""
    graph = gr.top_block()
    decimation = rate_hz // 240_000
    quadrature_hz = rate_hz // decimation
    audio_hz = quadrature_hz // audio_decimation
    common = math.gcd(22_050, audio_hz)
    taps = firdes.low_pass(1, rate_hz, 100e3, 40e3)
    select = {"fir": filter.freq_xlating_fir_filter_ccf, "fft": filter.freq_xlating_fft_filter_ccc}
    source = _cu8_source(path)
    chains = [
        [
            select[channel_filter](decimation, taps, offset_hz, rate_hz),
            analog.wfm_rcv(quadrature_hz, audio_decimation),
            filter.rational_resampler_fff(22_050 // common, audio_hz // common),
        ]
        for offset_hz in offsets_hz
    ]
    for chain in [source, *chains]:
        for block in chain:
            _enlarge(block)
    graph.connect(*source)
    for chain in chains:
        graph.connect(source[-1], *chain, blocks.null_sink(gr.sizeof_float))
    start_s = time.process_time()
    graph.run()
    return time.process_time() - start_s


def transmit(audio_path, iq_path, audio_rate_hz, rate_hz, preemphasis_s):
    """Float audio, where 1 is 75 kHz of deviation, to cf32."""
    graph = gr.top_block()
    graph.connect(
        blocks.file_source(gr.sizeof_float, audio_path),
        analog.wfm_tx(audio_rate_hz, rate_hz, tau=preemphasis_s),
        blocks.file_sink(gr.sizeof_gr_complex, iq_path),
    )
    graph.run()


def encode_rds(pi, name, programme_type, radiotext, bits):
    """The bits that gr-rds sends for this station."""
    import rds

    graph, sink = gr.top_block(), blocks.vector_sink_b()
    code = pi >> 12, pi >> 8 & 0xF, pi & 0xFF
    encoder = rds.encoder(0, programme_type, True, name, 89.8e6, True, False, *code, radiotext)
    graph.connect(encoder, blocks.head(gr.sizeof_char, bits), sink)
    graph.run()
    return list(sink.data())


def decode_rds(path, rate_hz):
    """The groups that gr-rds reads from the station at the centre of a cu8 file."""
    import pmt
    import rds

    pulse = firdes.root_raised_cosine(1, RDS_RATE_HZ, RDS_RATE_HZ / 8, 1, 151)
    biphase = [early - late for early, late in zip(pulse, pulse[8:], strict=False)]
    bpsk = digital.constellation_bpsk().base()
    graph, decoder, store = gr.top_block(), rds.decoder(False, False), blocks.message_debug()
    graph.connect(
        *_cu8_source(path),
        filter.fir_filter_ccf(1, firdes.low_pass(1, rate_hz, 92e3, 25e3)),
        analog.quadrature_demod_cf(rate_hz / (2 * math.pi * 75e3)),
        filter.freq_xlating_fir_filter_fcf(
            10, firdes.low_pass(1, rate_hz, 7.5e3, 5e3), 57e3, rate_hz
        ),
        filter.rational_resampler_ccc(RDS_RATE_HZ, rate_hz // 10),
        filter.fir_filter_ccf(1, biphase),
        analog.agc_cc(2e-3, 0.585, 53),
        digital.symbol_sync_cc(digital.TED_ZERO_CROSSING, 16, 0.01, 1.0, 1.0, 0.1, 1, bpsk),
        digital.constellation_receiver_cb(bpsk, 2 * math.pi / 100, -0.002, 0.002),
        digital.diff_decoder_bb(2),
        decoder,
    )
    graph.msg_connect(decoder, "out", store, "store")
    graph.run()
    groups = [pmt.to_python(store.get_message(n))[1] for n in range(store.num_messages())]
    return [group[:8].view(">u2").tolist() for group in groups]


if __name__ == "__main__":
    result = globals()[sys.argv[1]](**json.loads(sys.argv[2]))
    print("\n" + json.dumps(result), flush=True)
