set border 3 lc rgb "#666666"
set tics nomirror textcolor rgb "#333333"
set style fill transparent solid 0.18 noborder
blue = "#1f5fa8"
red = "#c0392b"

set terminal pngcairo size 1080,560 font "DejaVu Sans,10"
set output "prediction.png"
set multiplot layout 2,3 columnsfirst margins 0.07,0.985,0.1,0.87 spacing 0.04,0.06 \
    title "PBC patient 2: predictions from the visits so far, with 95% bands" font ",12"
set xrange [0:14]
unset key
do for [landmark in "1 4 8"] {
  set arrow 1 from landmark + 0, graph 0 to landmark + 0, graph 1 nohead dt 2 lc rgb "#666666"
  set title "Landmark at year " . landmark
  unset xlabel
  set ylabel (landmark eq "1" ? "log bilirubin" : "")
  set yrange [-3:6]
  set ytics 2
  eval sprintf('plot $marker%s u 1:3:4 w filledcurves lc rgb blue, $marker%s u 1:2 w l lw 2 lc rgb blue, $visits%s w p pt 7 ps 0.8 lc rgb "black"', landmark, landmark, landmark)
  unset title
  set xlabel "Years since enrolment"
  set ylabel (landmark eq "1" ? "Probability of survival" : "")
  set yrange [0:1.02]
  set ytics 0.25
  eval sprintf('plot $survival%s u 1:3:4 w filledcurves lc rgb red, $survival%s u 1:2 w l lw 2 lc rgb red', landmark, landmark)
}
unset multiplot

unset arrow
set terminal pngcairo size 900,360 font "DejaVu Sans,10"
set output "pitfall.png"
set multiplot layout 1,2 title "Survival with λ = 0.04, ρ = 2 and α = 0.8" font ",12"
set xrange [0:4]
set xtics 1
set xlabel "Years"
set ylabel "Probability of survival"
set title "Rising marker, m = 2 + t"
plot $rising u 1:2 w l lw 2 lc rgb blue, $rising u 1:3 w l lw 2 dt 2 lc rgb red
set title "Falling marker, m = 2 − t"
set key bottom left Left reverse
plot $falling u 1:2 w l lw 2 lc rgb blue t "Right: the whole path", $falling u 1:3 w l lw 2 dt 2 lc rgb red t "Wrong: the endpoint alone"
unset multiplot

set terminal svg size 1000,500 font "DejaVu Sans,13" background "white"
set output "patient.svg"
set multiplot title sprintf("PBC patient %d: predictions from the visits up to year %g, with 95%% bands", patient, patient_landmark) font ",15"
set arrow 1 from patient_landmark, graph 0 to patient_landmark, graph 1 nohead dt 2 lc rgb "#666666"
set xrange [0:patient_horizon]
unset title
set lmargin at screen 0.08
set rmargin at screen 0.48
set logscale y
unset mytics
array markers = ["bilirubin", "albumin", "prothrombin"]
array labels = ["Bilirubin\nmg/dl", "Albumin\ng/dl", "Prothrombin\ntime, s"]
array ranges = ["[1:200]", "[1.4:4.2]", "[9:20]"]
array ticks = ["(1, 3, 10, 30, 100)", "(2, 3, 4)", "(10, 14, 18)"]
unset key
do for [k = 1:3] {
  set tmargin at screen 0.9 - 0.27 * (k - 1)
  set bmargin at screen 0.9 - 0.27 * (k - 1) - 0.235
  set ylabel labels[k] offset (k == 1 ? 1 : k == 2 ? -1 : 0), 0
  set xlabel (k == 3 ? "Years since enrolment" : "")
  set format x (k == 3 ? "%g" : "")
  eval "set yrange " . ranges[k] . "; set ytics " . ticks[k]
  eval sprintf('plot $%s u 1:(exp($3)):(exp($4)) w filledcurves lc rgb blue, $%s u 1:(exp($2)) w l lw 2 lc rgb blue, ', markers[k], markers[k]) \
     . sprintf('$%s_seen u 1:(exp($2)) w p pt 7 ps 0.6 lc rgb "black"', markers[k])
}
unset logscale y
unset arrow
set xrange [patient_landmark:patient_horizon]
set lmargin at screen 0.58
set rmargin at screen 0.98
set tmargin at screen 0.9
set ylabel "Cumulative incidence" offset 0, 0
set yrange [0:1]
set ytics 0, 0.2
set key top left Left reverse samplen 2
green = "#1e8449"
plot $death u 1:3:4 w filledcurves lc rgb red not, $death u 1:2 w l lw 2 lc rgb red t "Death", \
     $transplant u 1:3:4 w filledcurves lc rgb green not, $transplant u 1:2 w l lw 2 dt 4 lc rgb green t "Transplant"
unset multiplot

unset margins
set terminal pngcairo size 1140,420 font "DejaVu Sans,10"
set output "validation.png"
set multiplot layout 1,3 margins 0.06,0.985,0.13,0.83 spacing 0.07 \
    title "PBC: the risk of death within three years of the landmark, with 95% intervals" font ",12"
set xrange [0:1]
set xtics 0, 0.2
set title "ROC curve at year 2"
set xlabel "1 − specificity"
set ylabel "Sensitivity"
set key bottom right
plot x w l dt 3 lc rgb "#666666" not, \
     $roc_one u (1 - $1):2 w l lw 1 lc rgb red t "Bilirubin", $roc_three u (1 - $1):2 w l lw 2 lc rgb blue t "Three markers"
set title "Calibration at year 2, three markers"
set xlabel "Predicted risk"
set ylabel "Observed risk"
set key top left
plot x w l dt 3 lc rgb "#666666" not, $curve_three u 1:3:4 w filledcurves lc rgb blue not, \
     $curve_three u 1:2 w l lw 2 lc rgb blue t "Smooth", $groups_three w yerrorbars pt 7 ps 0.8 lc rgb "black" t "Fifths"
set title "AUC by landmark"
set xlabel "Landmark, years"
set ylabel "AUC"
set xrange [-0.4:6.4]
set xtics 0, 1
set yrange [0.5:1]
set ytics 0.5, 0.1
set key bottom right
plot $auc_one u ($1 - 0.08):2:3:4 w yerrorlines pt 6 lw 1.5 lc rgb red t "Bilirubin", \
     $auc_three u ($1 + 0.08):2:3:4 w yerrorlines pt 7 lw 1.5 lc rgb blue t "Three markers"
unset multiplot
