import java.io.IOException;
import java.nio.file.Paths;
import java.util.Random;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.IntPoint;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.SerialMergeScheduler;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.FuzzyQuery;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.PhraseQuery;
import org.apache.lucene.search.PrefixQuery;
import org.apache.lucene.search.Query;
import org.apache.lucene.store.MMapDirectory;

/** Indexes made-up text into the folder "index", merges it and searches it, all on the main thread. */
public class LuceneSearches {
    private static final Random random = new Random(1);

    static String word() {
        return Integer.toString((int) Math.exp(12 * random.nextDouble()), 26);
    }

    static Document document() {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < 100; i++) text.append(word()).append(' ');
        Document document = new Document();
        document.add(new TextField("text", text.toString(), Field.Store.YES));
        document.add(new IntPoint("size", random.nextInt(1000)));
        return document;
    }

    static Query query() {
        return new BooleanQuery.Builder()
                .add(new PhraseQuery(2, "text", word(), word()), Occur.SHOULD)
                .add(new FuzzyQuery(new Term("text", word()), 1), Occur.SHOULD)
                .add(new PrefixQuery(new Term("text", word())), Occur.SHOULD)
                .add(IntPoint.newRangeQuery("size", 0, random.nextInt(1000)), Occur.FILTER)
                .build();
    }

    public static void main(String[] args) throws IOException {
        IndexWriterConfig config = new IndexWriterConfig(new StandardAnalyzer()).setMergeScheduler(new SerialMergeScheduler());
        try (IndexWriter writer = new IndexWriter(new MMapDirectory(Paths.get("index")), config)) {
            for (Life life = new Life(args); life.goesOn(); ) {
                for (int i = 0; i < 500; i++) writer.addDocument(document());
                try (DirectoryReader reader = DirectoryReader.open(writer)) {
                    IndexSearcher searcher = new IndexSearcher(reader);
                    for (int i = 0; i < 50; i++) searcher.doc(searcher.search(query(), 10).scoreDocs[0].doc);
                }
            }
        }
    }
}
