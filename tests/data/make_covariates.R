# Writes covariates.csv: fits of the PBC trial with factors, strata, weights and histories, by survreg, glm and lme.
library(survival)
library(nlme)
read <- function(name) read.csv(paste0("../../examples/data/", name, ".csv"))
as_oedema <- function(code) factor(code, 0:2, c("none", "mild", "severe"))
labs <- read("pbc_labs")
pbc <- transform(read("pbc_subjects"), oedema = as_oedema(labs$oedema[labs$year == 0]), w = 0.5 + id %% 4)
rows <- NULL
add <- function(case, name, estimate, se = 0) {
  rows <<- rbind(rows, data.frame(case, name, estimate = sprintf("%.12g", estimate), se = sprintf("%.12g", se)))
}

# gamma = -b / scale, with its error by the delta method.
add_weibull <- function(case, names, fit) {
  b <- coef(fit)[-1]
  jacobian <- cbind(0, diag(-1, length(b)), b) / fit$scale
  add(case, names, -b / fit$scale, sqrt(diag(jacobian %*% vcov(fit) %*% t(jacobian))))
}
weibull <- function(formula, data, ...) survreg(formula, data, ..., control = list(rel.tolerance = 1e-13))

fit <- survreg(Surv(years, death) ~ oedema * drug + age, pbc, weights = w, control = list(rel.tolerance = 1e-13))
add_weibull("factors", paste0("gamma[", c("oedema=mild", "oedema=severe", "drug", "age", "oedema=mild:drug",
                                          "oedema=severe:drug"), "]"), fit)
add("factors", "log_likelihood", logLik(fit))

# With the effect of age free in each stratum, the strata are separate regressions.
apart <- lapply(split(pbc, pbc$female), function(part) weibull(Surv(years, death) ~ age, part))
add_weibull("strata", "gamma[age]", apart[[1]])
add("strata", paste0("log_rho[female=", 0:1, "]"), sapply(apart, function(f) -log(f$scale)),
    sapply(apart, function(f) sqrt(vcov(f)[3, 3])))
add("strata", "log_likelihood", sum(sapply(apart, logLik)))

# A piecewise-constant hazard is a Poisson regression on the rows between its changes.
long <- tmerge(pbc[c("id", "drug", "age", "female", "w")], pbc, id = id, died = event(years, death))
long <- tmerge(long, labs, id = id, now = tdc(year, oedema))
long <- survSplit(Surv(tstart, tstop, died) ~ ., long, cut = c(3, 6), episode = "piece")
long <- transform(long, now = as_oedema(now), piece = factor(piece), span = tstop - tstart)
add_poisson <- function(case, names, x) {
  fit <- glm(long$died ~ 0 + x + offset(log(long$span)), poisson, weights = long$w, control = list(epsilon = 1e-13))
  add(case, names, coef(fit), sqrt(diag(vcov(fit))))
  add(case, "log_likelihood", sum(long$w * (long$died * drop(x %*% coef(fit)) - fitted(fit))))
}
columns <- function(formula) model.matrix(formula, long)
now <- columns(~now)[, -1]
add_poisson("history", c(paste0("log_rate[", 0:2, "][female=", rep(0:1, each = 3), "]"),
                         paste0("gamma[", c("now=mild", "now=severe", "now=mild:age", "now=severe:age", "age", "drug",
                                            "drug:time1", "drug:time2"), "]")),
            cbind(columns(~ 0 + piece:factor(female)), now, now * long$age, long$age, columns(~piece) * long$drug))
add_poisson("changing_strata",
            c(paste0("log_rate[", 0:2, "][now=", rep(levels(long$now), each = 3), "]"), "gamma[age]"),
            cbind(columns(~ 0 + piece:now), long$age))

# Without a link the two parts are independent. A visit sees the history's value from the visit before.
labs <- transform(merge(labs, pbc[c("id", "drug")]), first = as.numeric(year == 0))
labs <- labs[order(labs$id, labs$year), ]
labs$now <- as_oedema(ave(labs$oedema, labs$id, FUN = function(x) c(x[1], head(x, -1))))
labs$seen <- factor(labs$stage)
mixed <- lme(log(bilirubin) ~ year + first + drug + now + seen + first:drug + year:now, labs, ~ year | id,
             method = "ML", control = list(opt = "optim", msTol = 1e-14, msMaxIter = 500))
add("marker", paste0("beta[", c("intercept", "time", "first", "drug", "now=mild", "now=severe", paste0("seen=", 2:4),
                                "first:drug", "time:now=mild", "time:now=severe"), "]"), fixef(mixed))
add("marker", c("sigma", "log_likelihood"),
    c(mixed$sigma, logLik(mixed) + logLik(weibull(Surv(years, death) ~ 1, pbc))))
write.csv(rows, "covariates.csv", row.names = FALSE, quote = FALSE)
