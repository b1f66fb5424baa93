# Writes smoothing.csv: knots from ns and bs, hazard ratios from coxph, and a penalised baseline from mgcv.
library(splines)
library(survival)
library(mgcv)
read <- function(name) read.csv(paste0("../../examples/data/", name, ".csv"))
pbc <- read("pbc_subjects")
visits <- read("pbc_visits")
lung <- read("lung")
rows <- NULL
add <- function(case, values) rows <<- rbind(rows, data.frame(case = case, value = sprintf("%.15g", values)))
all_knots <- function(x) sort(c(attr(x, "knots"), attr(x, "Boundary.knots")))

deaths <- pbc$years[pbc$death == 1]
add("visits_ns3", all_knots(ns(visits$year, df = 3)))
add("visits_bs5", all_knots(bs(visits$year, df = 5)))
add("visits_distinct_ns8", all_knots(ns(unique(visits$year), df = 8)))
add("deaths_ns4", all_knots(ns(deaths, df = 4)))
add("deaths_quartiles", quantile(deaths, 1:3 / 4))
add("transplants_bs4_quadratic", attr(bs(pbc$years[pbc$transplant == 1], df = 4, degree = 2), "knots"))

add_cox <- function(case, fit) add(case, rbind(coef(fit), sqrt(diag(vcov(fit)))))
add_cox("cox_death", coxph(Surv(years, death) ~ drug + age + female, pbc))
add_cox("cox_transplant", coxph(Surv(years, transplant) ~ drug + age + female, pbc))
add_cox("cox_lung", coxph(Surv(days, death) ~ age + sex, lung))

# The likelihood as a Poisson one: a row for each death, and for each node of Gauss's rule between the knots.
# The weight is the fixed point of Fellner and Schall's update.
penalised <- function(time, event, x) {
  inner <- quantile(time[event == 1], 1:9 / 10)
  knots <- c(rep(0, 4), inner, rep(max(time), 4))
  each <- lapply(seq_along(time), function(i) {
    ends <- c(0, inner[inner < time[i]], time[i])
    half <- rep(diff(ends) / 2, each = 8)
    data.frame(i = i, t = c(rep(head(ends, -1), each = 8) + half * (1 + rule$nodes), time[i]),
               w = c(half * rule$weights, 1e-12), y = c(0 * half, event[i]))
  })
  d <- do.call(rbind, each)
  b <- splineDesign(knots, d$t)
  z <- as.matrix(x[d$i, , drop = FALSE])
  s <- crossprod(diff(diag(ncol(b)), differences = 2))
  lambda <- 1
  for (round in 1:200) {
    fit <- gam(d$y ~ 0 + z + b + offset(log(d$w)), family = poisson, paraPen = list(b = list(s, sp = lambda)),
               control = list(epsilon = 1e-12))
    own <- -seq_len(ncol(z))
    updated <- (ncol(b) - 2 - lambda * sum(vcov(fit)[own, own] * s)) / drop(coef(fit)[own] %*% s %*% coef(fit)[own])
    if (abs(log(updated / lambda)) < 1e-6) break
    lambda <- updated
  }
  eta <- drop(cbind(z, b) %*% coef(fit))
  c(lambda, sum(fit$edf), sum(d$y * eta - d$w * exp(eta)), coef(fit)[1], sqrt(vcov(fit)[1, 1]))
}
jacobi <- diag(0, 8)
jacobi[cbind(2:8, 1:7)] <- 1:7 / sqrt(4 * (1:7)^2 - 1)
rule <- with(eigen(jacobi + t(jacobi)), list(nodes = values, weights = 2 * vectors[1, ]^2))
add("penalised_pbc", penalised(pbc$years, pbc$transplant, pbc["age"]))
add("penalised_lung", penalised(lung$days, lung$death, lung["sex"]))
write.csv(rows, "smoothing.csv", row.names = FALSE, quote = FALSE)
