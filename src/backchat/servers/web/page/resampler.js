// A streaming windowed-sinc resampler. The context runs at the card's own rate, because not every browser
// lets a microphone into a context at another.

const ZERO_CROSSINGS = 16;
const PHASES = 512;
const PASSBAND = 0.9; // of the lower rate's Nyquist frequency

export class Resampler {
  // `emit` gets each output sample.
  constructor(fromRate, toRate, emit) {
    const cutoff = PASSBAND * Math.min(1, toRate / fromRate);
    const half = Math.ceil(ZERO_CROSSINGS / cutoff);
    Object.assign(this, { fromRate, toRate, emit, taps: 2 * half, head: 0, offset: 0 });
    this.history = new Float32Array(2 * this.taps); // written twice, so that a window never wraps
    this.kernels = Float32Array.from({ length: PHASES * this.taps }, (_, index) => {
      const distance = (index % this.taps) - half + 1 - Math.floor(index / this.taps) / PHASES;
      const [x, w] = [Math.PI * distance * cutoff, (Math.PI * distance) / half];
      return cutoff * (x ? Math.sin(x) / x : 1) * (0.42 + 0.5 * Math.cos(w) + 0.08 * Math.cos(2 * w));
    });
  }

  push(sample) {
    const { history, kernels, taps } = this;
    history[this.head] = history[this.head + taps] = sample;
    const head = (this.head = (this.head + 1) % taps);
    for (; this.offset < this.toRate; this.offset += this.fromRate) {
      const kernel = Math.floor((this.offset / this.toRate) * PHASES) * taps;
      let sum = 0;
      for (let tap = 0; tap < taps; tap++) sum += history[head + tap] * kernels[kernel + tap];
      this.emit(sum);
    }
    this.offset -= this.toRate;
  }
}
