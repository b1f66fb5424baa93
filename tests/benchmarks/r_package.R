# Times the R package's whole call on the PBC trial against JM's lme, coxph and jointModel, in CPU time.
# Usage: Rscript r_package.R, after examples/r/install. It needs JM.
suppressMessages({
  library(JM)
  library(jointhaz)
})
sorted <- transform(pbcseq, year = day / 365.25, years = futime / 365.25, drug = trt)
patients <- sorted[!duplicated(sorted$id), ]
set.seed(1)
shuffled <- sorted[sample(nrow(sorted)), ]

# The median of some runs, after one to load the code.
report <- function(name, compute, calls, runs) {
  log_likelihood <- as.numeric(logLik(compute()))
  cpu <- function() sum(system.time(for (call in seq_len(calls)) compute())[c("user.self", "sys.self")])
  seconds <- median(replicate(runs, cpu())) / calls
  cat(sprintf("%-8s %8.1f ms, log-likelihood %.4f\n", name, 1000 * seconds, log_likelihood))
  seconds
}

ours <- report("jointhaz", calls = 20, runs = 5, function() {
  joint_model(Surv(years, status == 2) ~ drug, log(bili) ~ year + (year | id), subjects = patients, visits = shuffled,
              time = "year")
})
theirs <- report("JM", calls = 1, runs = 3, function() {
  mixed <- lme(log(bili) ~ year, random = ~ year | id, data = sorted)
  jointModel(mixed, coxph(Surv(years, status == 2) ~ drug, patients, x = TRUE), timeVar = "year")
})
cat(sprintf("%.0f times as fast\n", theirs / ours))
