# Writes splines.csv from R's own bases. A B-spline keeps its boundary value outside the knots.
t <- c(0, 0.25, 0.5, 0.8, 1, 2.5, 4, 9, 14.2, 20)
ns <- splines::ns(t, knots = c(1, 4), Boundary.knots = c(0.5, 14.2))
bs <- splines::bs(pmin(pmax(t, 0.5), 14.2), knots = c(1, 4), Boundary.knots = c(0.5, 14.2), intercept = TRUE)
values <- cbind(t, ns, bs)
colnames(values) <- c("t", paste0("ns", 1:3), paste0("bs", 1:6))
write.csv(values, "splines.csv", row.names = FALSE, quote = FALSE)
