import * as tf from "@tensorflow/tfjs-core";

export type Loss = (targets: tf.Tensor, outputs: tf.Tensor) => tf.Tensor;

/** An ordinary ReLU network in tfjs, trained by Adam on rows that are already scaled and in float32. */
export class TfjsNetwork {
  private readonly layers: { W: tf.Variable; b: tf.Variable }[];

  constructor(widths: number[]) {
    this.layers = widths.slice(1).map((width, i) => ({
      W: tf.variable(tf.randomNormal([widths[i], width], 0, widths[i] ** -0.5, "float32", i)),
      b: tf.variable(tf.zeros([width])),
    }));
  }

  /** Returns the first loss and the last. */
  fit(X: tf.Tensor, targets: tf.Tensor, loss: Loss, epochs: number, batchSize: number): number[] {
    const optimizer = tf.train.adam(0.002);
    const variables = this.layers.flatMap(({ W, b }) => [W, b]);
    const losses = Array.from({ length: (epochs * X.shape[0]) / batchSize }, (_, step) => {
      const batchOf = (rows: tf.Tensor): tf.Tensor => tf.slice(rows, (step * batchSize) % X.shape[0], batchSize);
      const batchLoss = (): tf.Scalar => loss(batchOf(targets), this.forward(batchOf(X))) as tf.Scalar;
      return tf.tidy(() => (optimizer.minimize(batchLoss, true, variables) as tf.Scalar).dataSync()[0]);
    });
    optimizer.dispose();
    return [losses[0], losses[losses.length - 1]];
  }

  predict(X: tf.Tensor): ArrayLike<number> {
    return tf.tidy(() => this.forward(X).dataSync());
  }

  private forward(X: tf.Tensor): tf.Tensor {
    return this.layers.reduce((z, { W, b }, i) => tf.add(tf.matMul(i === 0 ? z : tf.relu(z), W), b), X);
  }
}
