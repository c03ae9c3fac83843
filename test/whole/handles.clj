;; Lazy sequences, multimethods, eval, reflection and chains of method handles, for the milliseconds in the first argument.
(import '(java.lang.invoke MethodHandle MethodHandles MethodType))

(def apply-one
  (.findVirtual (MethodHandles/publicLookup) clojure.lang.IFn "invoke" (MethodType/genericMethodType 1)))

(defn handle-of [f]
  (.bindTo ^MethodHandle apply-one f))

(defn chain [functions]
  (reduce #(MethodHandles/filterReturnValue %1 %2) (map handle-of functions)))

(defmulti weight class)
(defmethod weight String [text] (.length text))
(defmethod weight Number [number] (mod number 7))

(defn round [n]
  (let [^MethodHandle handle (chain [inc (eval `(fn [x#] (* x# ~n))) str weight weight])]
    (->> (range 3000)
         (map #(.invokeWithArguments handle ^java.util.List (list %)))
         (frequencies)
         (sort-by val))))

(let [end (+ (System/currentTimeMillis) (Long/parseLong (first *command-line-args*)))]
  (loop [n 1]
    (when (< (System/currentTimeMillis) end)
      (round n)
      (recur (inc n)))))
