# Fits the lasso path that bench/glmnet.ts has written to a file of doubles, at glmnet's default tolerance. Prints the
# median milliseconds of a fit, and then the objective at each penalty that glmnet reached.
suppressMessages(library(glmnet))
input <- file(commandArgs(trailingOnly = TRUE)[1], "rb")
take <- function(count) readBin(input, "double", count)
head <- take(5)
rows <- head[1]; columns <- head[2]; entries <- head[3]; isLogistic <- head[4] == 1
betas <- take(head[5])
y <- take(rows)
X <- if (entries < 0) t(matrix(take(rows * columns), columns)) else {
  starts <- take(rows + 1); indices <- take(entries)
  Matrix::sparseMatrix(j = indices + 1, p = starts, x = take(entries), dims = c(rows, columns))
}
family <- if (isLogistic) "binomial" else "gaussian"
solve <- function() glmnet(X, y, family, lambda = betas, standardize = FALSE)
fit <- solve()
times <- replicate(5, { start <- Sys.time(); solve(); 1000 * as.numeric(Sys.time() - start, units = "secs") })
p <- as.matrix(predict(fit, X))
losses <- if (isLogistic) pmax(p, 0) + log1p(exp(-abs(p))) - y * p else (p - y)^2 / 2
cat(format(c(median(times), colMeans(losses) + fit$lambda * Matrix::colSums(abs(fit$beta))), digits = 17))
