# Writes aalen_johansen.csv: survival's estimate of the state probabilities in a large censored sample from a reversible
# illness-death model, with Weibull hazards in gap time and a log-normal frailty. Run it in this folder.
library(survival)
set.seed(1)
n <- 200000
b <- rnorm(n, sd = sqrt(0.5))
end <- pmin(rexp(n, 0.05) + 0.01, 5)
wait <- function(log_lambda, rho) (rexp(length(log_lambda)) / exp(log_lambda))^(1 / rho)

id <- seq_len(n)
now <- numeric(n)
ill <- FALSE
rows <- NULL
while (length(id) > 0) {
  move <- if (ill) wait(-0.5 - 0.5 * b[id], 1.5) else wait(-1 + b[id], 0.7)
  death <- if (ill) wait(-1.2 + 0 * id, 0.8) else wait(-2.5 + 0 * id, 1)
  stop <- pmin(now + pmax(pmin(move, death), 1e-9), end[id])
  to <- ifelse(stop == end[id], "censored", ifelse(death < move, "dead", if (ill) "well" else "ill"))
  rows <- rbind(rows, data.frame(id, start = now, stop, from = if (ill) "ill" else "well", to))
  goes_on <- to %in% c("well", "ill")
  id <- id[goes_on]
  now <- stop[goes_on]
  ill <- !ill
}
rows$to <- factor(rows$to, c("censored", "well", "ill", "dead"))
fit <- survfit(Surv(start, stop, to) ~ 1, rows, id = id, istate = from, se.fit = FALSE, timefix = FALSE)
time <- c(0.5, 2, 4.5)
p <- fit$pstate[findInterval(time, fit$time), ]
colnames(p) <- fit$states
write.csv(data.frame(time, round(p, 5)), "aalen_johansen.csv", row.names = FALSE, quote = FALSE)
