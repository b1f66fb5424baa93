# Prints the generators of detail/marginal/lattice.hpp, which are chosen one component at a time. Each is the candidate
# whose worst-case error in a weighted Korobov space is closest to the best candidate's at every size from 2^5 to 2^15.
set.seed(1)
n <- 2^15
k <- seq(0, n - 1)
kernel <- 2 * pi^2 * ((k / n)^2 - k / n + 1 / 6)
sizes <- lapply(5:15, function(m) seq(1, n, by = n / 2^m))
products <- rep(1, n)
generators <- c()
for (j in 1:24) {
  with <- function(a) products * (1 + 0.06 * 0.92^j * kernel[(k * a) %% n + 1])
  candidates <- if (j == 1) 1 else 2 * sample(n / 2, 250) - 1
  errors <- sapply(candidates, function(a) { p <- with(a); sapply(sizes, function(at) mean(p[at]) - 1) })
  generators[j] <- candidates[which.min(colSums(log(errors / apply(errors, 1, min))^2))]
  products <- with(generators[j])
}
cat(generators, sep = ", ")
